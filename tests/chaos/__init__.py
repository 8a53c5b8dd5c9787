"""Real daemons under faults, and under long use. docs/reliability.md describes both."""
