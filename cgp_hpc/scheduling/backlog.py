"""The runs still to be handed out, long ones first."""

import heapq
import itertools
import math

from .worker import Share

LONGEST_CHUNK = 2.0  # expected seconds; also about the most that a crash costs a worker
CHUNKS_EACH = 4  # chunks shrink so that this many are always left for each worker


class Backlog:
    def __init__(self) -> None:
        self.seconds = 0.0
        self.runs = 0
        self._heap: list[tuple[float, int, Share]] = []
        self._arrivals = itertools.count()

    def add(self, share: Share) -> None:
        """Shares leave by falling urgency, and in order of arrival where that is equal."""
        if len(share.instances):
            heapq.heappush(self._heap, (-share.urgency, next(self._arrivals), share))
            self.seconds += share.seconds * len(share.instances)
            self.runs += len(share.instances)

    def next_chunk(self, workers: int) -> list[Share]:
        room = min(LONGEST_CHUNK, self.seconds / (CHUNKS_EACH * workers))
        chunk: list[Share] = []
        while self._heap:
            urgency, arrival, share = self._heap[0]
            count = min(len(share.instances), max(math.floor(room / share.seconds), not chunk))
            if count <= 0 or (chunk and (share.crashes or chunk[0].crashes)):
                break  # a suspect goes alone, so that another crash points at it
            chunk.append(share._replace(instances=share.instances[:count]))
            if count < len(share.instances):
                rest = share._replace(instances=share.instances[count:])
                self._heap[0] = urgency, arrival, rest
            else:
                heapq.heappop(self._heap)
            room -= count * share.seconds
            self.seconds -= count * share.seconds
            self.runs -= count
        return chunk
