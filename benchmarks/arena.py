"""The figures of docs/policies.md: speed-ups in the arena, or with --overhead the time that policies take."""

import time

import click

from hillclimb.policies import POLICIES, create
from hillclimb.testing.arena import compete, table
from hillclimb.testing.landscapes import Landscape, Unbounded
from hillclimb.testing.simulation import Simulation


class Stuck(Landscape):
    """Nothing beats the baseline, so every attempt may start a lineage."""

    def score(self, program):
        return -abs(super().score(program))


class Timed:
    """Notes the CPU time that a policy takes for each candidate."""

    def __init__(self, policy):
        self.name, self.params, self._policy, self.seconds = policy.name, policy.params, policy, [0.0]

    def propose(self, view):
        start = time.thread_time()
        action = self._policy.propose(view)
        self.seconds[-1] += time.thread_time() - start
        return action

    def observe(self, view, candidate):
        start = time.thread_time()
        self._policy.observe(view, candidate)
        self.seconds[-1] += time.thread_time() - start
        self.seconds.append(0.0)


def print_overhead(names):
    print("Microseconds of propose and observe per candidate: the first 1,000, then 9,001 to 10,000")
    for name in names:
        for family in (Unbounded, Stuck):
            timed = Timed(create(name, {}))
            Simulation(timed, family, 10_000).run()
            first, last = (1000 * sum(timed.seconds[start : start + 1000]) for start in (0, 9000))
            print(f"{name:<12}{family.__name__.lower():<12}{first:>6.0f}{last:>6.0f}")


@click.command(help=__doc__)
@click.argument("policies", nargs=-1)
@click.option("--budget", "budgets", multiple=True, type=int, default=(30, 100, 300))
@click.option("--instances", default=20)
@click.option("--seed", default=0)
@click.option("--parallel", default=1)
@click.option("--merge/--no-merge", default=True)
@click.option("--overhead", is_flag=True)
def main(policies, overhead, **options):
    if overhead:
        print_overhead(policies or POLICIES)
    else:
        print(table(compete(policies or ["bandit"], **options)))


if __name__ == "__main__":
    main()
