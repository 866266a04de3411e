"""One soak, from its first operation to its final state."""

import time

from .coverage import gaps
from .crew import Crew
from .ending import wind_up
from .faults import Faults, kinds_in
from .history import History

# A run goes on past its operations until it has no gaps, but only so far.
_MOST_EXTRA_OPERATIONS = 1000
_STALLED_SECONDS = 300


def soak(world, seed, operations, fault_every, on_progress):
    """The history, and the final state."""
    history = History()
    with Crew(world, history, seed) as crew:
        faults = Faults(world, crew, seed, fault_every)
        try:
            made, moved_at = 0, time.monotonic()
            while crew.is_whole() and time.monotonic() < moved_at + _STALLED_SECONDS:
                time.sleep(0.05)
                if len(history.catch_up(world.history).operations) > made:
                    made, moved_at = len(history.operations), time.monotonic()
                    on_progress(made)
                    is_enough = made >= operations and not gaps(history, operations, kinds_in(world))
                    if is_enough or made >= operations + _MOST_EXTRA_OPERATIONS:
                        break
                faults.advance(made)
        finally:
            faults.heal()
        crew.stop()
    final = wind_up(world)
    return history.catch_up(world.history), final
