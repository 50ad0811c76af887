"""The dashboard's own settings."""

from pydantic import Field

from plyodds_common.settings import Environment


class DashboardSettings(Environment):
    """The settings that only the dashboard reads."""

    dashboard_hosts: tuple[str, ...] = ()  # names that a proxy on this machine may serve it under
    dashboard_viewers: int = Field(default=1000, ge=0)
    what_if_seconds: float = Field(default=30, gt=0)
