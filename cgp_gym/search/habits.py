"""What the search tends to try, for each kind of action."""

from dataclasses import dataclass, replace

from cgp_gym.program.actions import Choices, Continuous, Decoder, Joystick


@dataclass(frozen=True)
class Habits:
    """The defaults suit discrete control. Every number is a chance, unless it says otherwise.

    Attributes:
        driven: How many outputs a new program gives a formula, drawn from this list.
        last_only: That it drives the last output alone. Against idle ones that picks the first action or the
            last, which are often opposites.
        blind: That a new formula reads nothing, and is a constant or a rhythm.
        idle_weight: How readily an output that reads nothing is edited, beside 1 for the others.
        faint_term: That an inserted node adds a faint second term.
        linear: That a new formula is a weighted sum, the classic controller.
        bias: That an inserted node adds a constant.
        turning: That a branch turns the formula round where an input changes sign.
        branching: A factor on the chance that a new program has a branch.
        gain: Whether a weighted sum gets a factor above 1, so that the action can reach its bounds.
    """

    driven: tuple[int, ...] = (1, 1, 1, 1, 2, 3)
    last_only: float = 0.0
    blind: float = 0.04
    idle_weight: float = 0.15
    faint_term: float = 0.5
    linear: float = 0.75
    bias: float = 0.1
    turning: float = 0.1
    branching: float = 1.0
    gain: bool = False


_CONTROL_FUNCTIONS = {"blend", "multiply", "negate", "scale", "shift", "switch"}


def habits_for(decoder: Decoder, functions: list[str]) -> Habits:
    habits = Habits()
    if isinstance(decoder, Joystick):
        habits = Habits(driven=(3,), blind=0.3, idle_weight=0.4, faint_term=0.15, linear=0, bias=0, turning=0)
    elif isinstance(decoder, Continuous):
        # One linear formula is soon exhausted here.
        habits = Habits(turning=0.55, branching=4, gain=True)
    elif isinstance(decoder, Choices) and decoder.sizes == (3,):
        habits = Habits(last_only=0.6, idle_weight=0.05)
    return habits if _CONTROL_FUNCTIONS.issubset(functions) else replace(habits, linear=0, bias=0, turning=0)
