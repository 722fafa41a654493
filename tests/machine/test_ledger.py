from ptodbg.machine.ledger import Ledger
from ptodbg.program.findings import Finding
from ptodbg.program.ops import Op
from ptodbg.program.source import Source, Span


def test_an_error_takes_the_place_of_a_warning_from_its_step_on():
    ledger, op = Ledger(), Op("any", Span(Source("", "x"), 0, 1))
    for step, severity in enumerate(["warning", "warning", "error", "warning"], 1):
        ledger.enter(op, Finding("race", severity, "", op.span, step=step))
    seen = []
    for ledger.position in range(5):
        seen.append([(finding.severity, finding.count) for finding in ledger.findings()])
    assert seen == [[], [("warning", 1)], [("warning", 2)], [("error", 1)], [("error", 2)]]
    assert ledger.error_steps == {3}
