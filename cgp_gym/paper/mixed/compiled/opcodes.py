"""One opcode for each function, under its name. The interpreter tells the groups apart by their order."""

from enum import IntEnum, auto


class Op(IntEnum):
    # Pairwise: element by element on two operands
    ADD = auto()
    DISTANCE = auto()
    MULTIPLY = auto()
    POWER = auto()
    HYPOT = auto()
    LESS = auto()
    GREATER = auto()
    MAXIMUM = auto()
    MINIMUM = auto()
    # Element by element on one operand
    SCALE = auto()
    RECIPROCAL = auto()
    ABSOLUTE = auto()
    SQRT = auto()
    POWER_P = auto()
    EXP = auto()
    SIN = auto()
    COS = auto()
    ACOS = auto()
    ASIN = auto()
    ATAN = auto()
    NEAREST = auto()
    CEIL = auto()
    FLOOR = auto()
    PASS_X = auto()
    PASS_Y = auto()
    FLATTEN = auto()
    TO_ARRAY = auto()
    # Statistics: scalars that ignore the elements' order
    STD = auto()
    SKEWNESS = auto()
    KURTOSIS = auto()
    MEAN = auto()
    SPREAD = auto()
    LARGEST = auto()
    SMALLEST = auto()
    TOTAL = auto()
    # Elements: scalars read from given positions
    ELEMENT_AT_Y = auto()
    ELEMENT_AT_P = auto()
    FIRST = auto()
    LAST = auto()
    MEAN_DIFFERENCE = auto()
    # One value throughout
    CONSTANT = auto()
    CONSTANT_LIKE = auto()
    ZEROS_LIKE = auto()
    ONES_LIKE = auto()
    FILL = auto()
    # Rearrangements
    PART_BEFORE = auto()
    PART_AFTER = auto()
    PART_BETWEEN = auto()
    DIFFERENCES = auto()
    SHIFT = auto()
    REVERSE = auto()
    TRANSPOSE = auto()
    APPEND = auto()
    PREPEND = auto()


PAIRWISE = {op for op in Op if Op.ADD <= op <= Op.MINIMUM}
STATISTICS = {op for op in Op if Op.STD <= op <= Op.TOTAL}
ELEMENTS = {op for op in Op if Op.ELEMENT_AT_Y <= op <= Op.MEAN_DIFFERENCE}
