"""What all documents have in common."""

from typing import TypedDict

from pydantic import BaseModel, ConfigDict

from plyodds_common.messages import Origin
from plyodds_dashboard.views.event_state import EventState


class Part(BaseModel):
    """The base class of everything that the API returns."""

    model_config = ConfigDict(
        frozen=True, use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )


class Document(Part):
    """A whole API response about one event."""

    event: str
    origin: Origin
    """Whether the event is live, a replay, or made up."""


class Heading(TypedDict):
    """The fields that every document starts with."""

    event: str
    origin: Origin


def heading(event_state: EventState) -> Heading:
    return Heading(event=event_state.run.event, origin=event_state.origin)
