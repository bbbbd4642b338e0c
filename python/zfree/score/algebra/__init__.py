"""From a user's function to a kernel's instructions.

``tracing`` records the function as ``formulas``, ``smoothness`` judges them, ``lowering`` rewrites
them as ``terms``, sums of monomials that are easy to differentiate, and ``compiler`` emits code.
"""
