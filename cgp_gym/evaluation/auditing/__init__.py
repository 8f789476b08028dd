"""How much of a policy's score survives each noise, and how much of it needs the observation."""

from cgp_gym.evaluation.auditing.conditions import LEVELS, Condition
from cgp_gym.evaluation.auditing.record import Audit
from cgp_gym.evaluation.auditing.sweep import audit

__all__ = ["LEVELS", "Audit", "Condition", "audit"]
