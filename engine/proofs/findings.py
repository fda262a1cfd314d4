"""What a check reports."""

from msgspec import Struct

from engine.spec.base import Invariant


class Finding(Struct, frozen=True):
    passed: bool
    text: str


def summed_up(faults: list[str], success: str) -> list[Finding]:
    return [Finding(False, fault) for fault in faults] or [Finding(True, success)]


def unbroken_invariant(invariant: Invariant, applied: int, extent: str) -> Finding:
    """For an invariant with no counterexample, which is no proof of it if it never applied."""
    if not applied:
        return Finding(False, f"the invariant '{invariant.name}' applies to none of {extent}. Correct its `when`.")
    return Finding(True, f"{invariant.name} (it applies to {applied:,} of {extent})")
