"""`plan: auto` against the better of `loop` and `xla`, with the time for compiling counted."""

from contenders import Contender
from tables import figure, heading, row, verdict
from workloads import cases, write_case


def auto(folder, options):
    heading("Whole process by plan (s)", "workload", "`loop`", "`xla`", "`auto` takes", "against the best")
    regrets = []
    with Contender("run_specc.py", folder / "log") as specc:
        for name, size, workload in cases("held_out.yaml", options.only):
            case = write_case(folder, name, size, workload)
            chosen = specc.time(case, "auto", options.ample)
            plan = chosen.notes["plan"]
            other = "loop" if plan == "xla" else "xla"
            whole = {plan: chosen.whole, other: specc.time(case, other, options.ample).whole}
            regrets.append(chosen.whole / min(whole.values()))
            row(f"{name}, {size}", figure(whole["loop"]), figure(whole["xla"]), plan, f"{regrets[-1]:.2f}x")
    print()
    return verdict("`auto` against the best plan, at worst", max(regrets, default=1), 1.15, at_most=True)
