"""Element-wise operations, on operands that broadcast and on scalars."""
import numpy as np

import dtypes
import oracle
from draft import Node, operation
from leaves import stored
from oracle import Value


def ring(function, magnitude=None, degree=1):
    return lambda dtype, *v: oracle.polynomial(function, dtype, *v, terms=1, magnitude=magnitude, degree=degree)


def jumps(function):
    return lambda dtype, *v: oracle.discrete(function, dtype, *v)


def smooth(function, ulps):
    def rule(dtype, *values):
        if dtypes.kind(dtype) not in "fc":
            return oracle.discrete(function, dtype, *values)
        return oracle.smooth(function, dtype, *values, ulps=ulps)

    return rule


def wave(function):
    return lambda dtype, x: oracle.widened(oracle.smooth(function, dtype, x, ulps=4), x.bound())


def divide(dtype, x, y):
    # The sign of a computed zero is not promised.
    near_zero = (abs(y.data) <= 4 * y.bound()) & (dtypes.kind(y.dtype) in "fc")
    return oracle.widened(oracle.smooth(np.divide, dtype, x, y, ulps=4), np.where(near_zero, np.inf, 0))


def absolute(dtype, x):
    return smooth(abs, 4 if dtypes.kind(x.dtype) == "c" else 0)(dtype, x)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def same(x):
    return x


# C++, the NumPy function that gives the type, the rule for the value, and traits:
# j: it jumps, so needs exact operands; r: it rounds; n: it rounds noisy floats; c: it takes complex numbers.
UNARY = [
    ("(-{})", np.negative, smooth(np.negative, 0), "c"),
    ("(~{})", np.invert, jumps(np.invert), ""),
    ("(!{})", np.logical_not, jumps(np.logical_not), "jc"),
    ("sc::abs({})", np.abs, absolute, "cr"),
    ("sc::square({})", np.square, ring(np.square, degree=2), "cn"),
    ("sc::relu({})", same, smooth(lambda x: np.maximum(x, np.zeros_like(x)), 0), ""),
    ("sc::real({})", np.real, smooth(np.real, 0), "c"),
    ("sc::imag({})", np.imag, smooth(np.imag, 0), "c"),
    ("sc::round({})", same, jumps(lambda x: np.rint(x) if x.dtype.kind == "f" else x), "j"),
    ("sc::floor({})", same, jumps(lambda x: np.floor(x) if x.dtype.kind == "f" else x), "j"),
    ("sc::isnan({})", np.isnan, jumps(np.isnan), "j"),
    ("sc::isfinite({})", np.isfinite, jumps(np.isfinite), "j"),
    ("sc::exp({})", np.exp, smooth(np.exp, 4), "cr"),
    ("sc::sigmoid({})", np.exp, smooth(sigmoid, 6), "r"),
    *((f"sc::{f.__name__}({{}})", f, smooth(f, 8), "r") for f in (np.sqrt, np.log, np.log1p, np.expm1, np.tanh)),
    *((f"sc::{f.__name__}({{}})", f, wave(f), "r") for f in (np.sin, np.cos)),
]
ARITHMETIC = [
    ("({} + {})", np.add, ring(np.add), "cn"),
    ("({} - {})", np.subtract, ring(np.subtract, np.add), "cn"),
    ("({} * {})", np.multiply, ring(np.multiply), "cn"),
    ("({} / {})", np.divide, divide, "cr"),
]
COMPARISONS = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    ">=": np.greater_equal,
    "&&": np.logical_and,
    "||": np.logical_or,
}
BITWISE = {"&": np.bitwise_and, "|": np.bitwise_or, "^": np.bitwise_xor, "<<": np.left_shift, ">>": np.right_shift}
BINARY = [
    *ARITHMETIC * 7,
    *((f"({{}} {sign} {{}})", f, jumps(f), "jc" if sign in ("==", "!=") else "j") for sign, f in COMPARISONS.items()),
    *((f"({{}} {sign} {{}})", f, jumps(f), "") for sign, f in BITWISE.items()),
    ("({} % {})", np.remainder, jumps(np.remainder), "jr"),
    ("sc::floor_divide({}, {})", np.floor_divide, jumps(np.floor_divide), "jrq"),
    ("sc::maximum({}, {})", np.maximum, smooth(np.maximum, 0), ""),
    ("sc::minimum({}, {})", np.minimum, smooth(np.minimum, 0), ""),
    ("sc::hypot({}, {})", np.hypot, smooth(np.hypot, 3), "r"),
]


class Scalar:
    """A C++ scalar, which is weak as a Python one is."""

    exact, children = True, ()

    def __init__(self, draft):
        self.type = draft.form.choice([int, int, float, float, bool])
        self.number = draft.number(draft.run.randint(0, 5), draft.run.choice([-1, 200, 70_000]))
        self.text = {
            int: "int({})",
            float: draft.form.choice(["(float({}) / 4)", "(double({}) / 4)"]),
            bool: "({} > 2)",
        }[self.type].format(self.number)
        self.dtype, self.kind = self.type(1), np.dtype(self.type).kind

    def beside(self, other, function):
        """Its value, in the type that NumPy takes it in."""
        n = self.number.value
        x = {int: n, float: n / 4, bool: n > 2}[self.type]
        dtype = dtypes.result(np.add, other.dtype, x)
        if dtypes.kind(dtype) in "iu":
            if function in COMPARISONS.values() or function is np.divide:
                dtype = "int64"
            elif not np.iinfo(dtype).min <= x <= np.iinfo(dtype).max:
                raise OverflowError  # NumPy 1 only warns
        if dtype in dtypes.HALVES and function not in COMPARISONS.values():
            dtype = "float32"
        return Value(dtype, dtypes.rounded(x, dtype))


def apply(draft, table, shape, *operands):
    """Draws operations until one suits the operands. Those that NumPy refuses for their types must not compile."""
    while True:
        text, function, rule, traits = draft.form.choice(table)
        if "c" not in traits and any(x.kind == "c" for x in operands):
            continue
        if "j" in traits and not all(x.exact for x in operands) or "q" in traits and draft.noisy:
            continue
        try:
            dtype = dtypes.result(function, *(x.dtype for x in operands))
        except TypeError:
            if all(isinstance(x, Node) for x in operands):
                draft.refusals.append((text.format("x", "y"), operands[0].dtype, operands[-1].dtype))
            continue

        def compute(*values):
            if len(values) < len(operands):
                values = [values[0] if isinstance(x, Node) else x.beside(values[0], function) for x in operands]
            return rule(dtype, *values)

        exact = "r" not in traits and not ("n" in traits and draft.noisy)
        nodes = [x for x in operands if isinstance(x, Node)]
        return Node(text.format(*(x.text for x in operands)), shape, compute, *nodes, exact=exact)


def combine(draft, shape, x, y):
    return apply(draft, BINARY, shape, *((x, y) if draft.chance(0.6) else (y, x)))


def converted(node, dtype):
    return Node(f"sc::astype<{dtypes.CPP[dtype]}>({node.text})", node.shape, lambda x: oracle.cast(x, dtype), node)


def real(node):
    return converted(node, "float32" if node.dtype == "complex64" else "float64") if node.kind == "c" else node


@operation(7)
def unary(draft, shape, depth):
    return apply(draft, UNARY, shape, draft.grow(shape, depth))


@operation(14)
def binary(draft, shape, depth):
    first, second = draft.share(depth)
    other = draft.stretched(shape)
    if draft.chance(0.3):  # each stretches the other
        spared = len(shape) - len(other)
        own = tuple(
            draft.unit() if i >= spared and other[i - spared] is axis and draft.layout.random() < 0.5 else axis
            for i, axis in enumerate(shape)
        )
        return combine(draft, shape, draft.grow(own, first), draft.grow(other, second))
    return combine(draft, shape, draft.grow(shape, first), draft.grow(other, second))


@operation(4)
def with_scalar(draft, shape, depth):
    return combine(draft, shape, draft.grow(shape, depth), Scalar(draft))


@operation(3)
def astype(draft, shape, depth):
    x = draft.grow(shape, depth)
    allowed = "fc" if not x.exact else "bifc" if x.kind in "fc" else "biufc"
    return converted(x, draft.form.choice([t for t in dtypes.ALL if dtypes.kind(t) in allowed]))


@operation(3)
def where(draft, shape, depth):
    first, second = draft.share(depth)
    mask = draft.grow(draft.stretched(shape), 1)
    if not mask.exact:
        mask = stored(draft, mask.shape, "bool")
    operands = mask, draft.grow(shape, first), draft.grow(draft.stretched(shape), second)
    return Node(
        f"sc::where({', '.join(x.text for x in operands)})",
        shape,
        lambda m, x, y: oracle.moved(lambda a, b: np.where(m.exactly(), a, b), x, y),
        *operands,
    )


@operation(1)
def user_function(draft, shape, depth):
    x, y = draft.grow(shape, depth), stored(draft, draft.stretched(shape), "bool")
    return Node(
        f"sc::map([](auto x, bool keep) {{ return keep ? x : decltype(x){{}}; }}, {x.text}, {y.text})",
        shape,
        lambda v, keep: oracle.moved(lambda a: np.where(keep.data, a, np.zeros_like(a)), v),
        x,
        y,
    )
