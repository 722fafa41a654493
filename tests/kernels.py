"""Shorthand for tests of kernels that run on several pipes or cores."""

from ptodbg.explain.blame import findings_of
from ptodbg.launch.options import LaunchOptions
from ptodbg.launch.sources import check
from ptodbg.machine.events import Sync
from ptodbg.program.source import Source
from ptodbg.replay.execution import Execution

CONSTANTS = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 3, 4, 5, 8, 15, 16, 32))


def function(body, parameters="", name="kernel", kind=None):
    attributes = f"attributes {{pto.kernel_kind = #pto.kernel_kind<{kind}>}}" if kind else ""
    return f"func.func @{name}({parameters}) {attributes} {{\n{CONSTANTS}\n{body}\nreturn\n}}\n"


def pair(cube, vector, parameters=""):
    return function(cube, parameters, "k_aic", "cube") + function(vector, parameters, "k_aiv", "vector")


def sections(cube, vector, parameters=""):
    return function(f"pto.section.cube {{\n{cube}\n}}\npto.section.vector {{\n{vector}\n}}", parameters)


def on_vector(number, body):
    return f"""
        %sub{number} = pto.get_subblock_idx
        %wanted{number} = arith.constant {number} : i64
        %is{number} = arith.cmpi eq, %sub{number}, %wanted{number} : i64
        scf.if %is{number} {{\n{body}\n}}
    """


def repeat(count, body):
    return f"scf.for %i = %c0 to %c{count} step %c1 {{\n{body}\n}}\n"


def launch(text, target="a5", blocks=1, **args):
    return Execution(Source("<text>", text), LaunchOptions(args=args, target=target, blocks=blocks))


def steps(execution):
    """Runs to the end."""
    taken = []
    execution.advance(lambda: taken.append(execution.device.last))
    return taken


def syncs(text, target="a5", blocks=1, **args):
    """Each sync event of a run that must give no finding, with its step."""
    execution = launch(text, target, blocks, **args)
    events = [(step, event) for step in steps(execution) for event in step.events if isinstance(event, Sync)]
    assert findings_of(execution) == []
    return events


def handovers(text, target="a5", blocks=1, **args):
    """For each wait, the core whose signal it took and the core that took it."""
    events = syncs(text, target, blocks, **args)
    sender = {step.number: step.core.name for step, _ in events}
    return sorted((sender[event.cause], step.core.name) for step, event in events if event.cause)


def complaint(text, target="a5"):
    """The one thing that is found without running."""
    (finding,) = check(Source("<text>", text), target)
    return f"{finding.kind}: {finding.message}"
