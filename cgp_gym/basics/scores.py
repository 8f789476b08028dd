"""How a score is written for people."""


def number(value: float, thousands: str = ",") -> str:
    """One decimal, or two significant digits where that would round a small score out of recognition."""
    # The spread of equal returns can come out as 1e-15.
    value = round(value, 9)
    return f"{value:.2g}" if 0 < abs(value) < 1 else f"{value:z{thousands}.1f}"
