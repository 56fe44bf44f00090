from engine import ops
from engine.ops import Op, maximum, minimum
from engine.value import Value, dot
