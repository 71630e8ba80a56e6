"""The chance of each outcome of a scenario: exact or bounded where that is feasible, and else sampled.

In goes a checked program and one case of its `vary` lines. Out come `Odds` (results.py), or a test's `Verdict`.
Start at analysis.py, which chooses the method, and go on to exact.py. docs/architecture.md follows one query through.

The solver has three parts:

- Code becomes a control-flow graph of small steps: lowering.py, steps.py. rewriting.py evens out its phrasing.
- An interpreter runs one step for every outcome of its dice, and the result is kept as a summary: summaries.py.
  That interpreter is built in layers: explorer.py, abstraction.py, lazy_dice.py, partial.py, recording.py, solver.py.
- Probability is moved along the graph by those summaries: flow.py, and for a `while`, loops.py and markov.py.
"""
