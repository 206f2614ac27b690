"""Markdown, printed and flushed a row at a time, so that a run that is cut short leaves what it had."""


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row("---", *["---:"] * (len(columns) - 1))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def figure(number):
    return "" if number is None else f"{number:,.0f}" if number >= 100 else f"{number:#.3g}".rstrip(".")


def verdict(measure, found, target, at_most=False):
    """Prints it, and gives whether the target was met."""
    met = found <= target if at_most else found >= target
    bound = "at most" if at_most else "at least"
    print(
        f"- {measure}: **{found:.2f}x** (target: {bound} {target}x; {'met' if met else 'MISSED'})", flush=True
    )
    return met
