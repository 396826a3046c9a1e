package dev.rekindle.faults;

/** A promise of the operator's did not hold. */
final class Violation extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Violation(String rule, Object seen) {
        super(rule + ": " + seen, null, false, false);
    }

    static void unless(boolean holds, String rule, Object seen) {
        if (!holds) {
            throw new Violation(rule, seen);
        }
    }
}
