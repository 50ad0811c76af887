"""Which keys are one member's, when a group shares a topic."""

from dataclasses import dataclass

from aiokafka.partitioner import murmur2


@dataclass(frozen=True)
class Share:
    """Some of a topic's partitions, and so the keys that Kafka puts in them."""

    partitions: frozenset[int]
    out_of: int = 1

    def __contains__(self, key: object) -> bool:
        if len(self.partitions) in (0, self.out_of):
            return bool(self.partitions)
        return (murmur2(str(key).encode()) & 0x7FFFFFFF) % self.out_of in self.partitions


EVERYTHING, NOTHING = Share(frozenset({0})), Share(frozenset())
