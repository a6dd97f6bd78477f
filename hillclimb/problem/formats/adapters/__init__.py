"""Scripts that call another tool's evaluator and report its result as a measure does.

They are copied into the snapshot and run under the problem's Python, 3.9 or newer. Hence they import each
other relatively, and nothing but the standard library.
"""
