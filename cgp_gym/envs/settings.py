"""The record of an environment that saved agents and results carry."""

from dataclasses import dataclass, field, replace
from typing import Any

from cgp_gym.envs.make import make_env
from cgp_gym.envs.noise import Noise
from cgp_gym.envs.streams import BUILDING_SEED, seeded_globals
from cgp_gym.wrappers.stack import Env

# How `custom_parts` begins the name of an attribute or a method that was set by hand.
CHANGED = "a changed "


@dataclass(frozen=True)
class EnvSettings:
    """An environment's settings as resolved, in `make_env`'s terms.

    Attributes:
        id: None if the environment was not made from an id.
        obs: None outside Atari.
        max_frames: The episode cap: frames on Atari, steps elsewhere.
        gym_kwargs: Further arguments, where they differ from the id's own.
        custom_parts: The wrappers and arguments that this record can only name, innermost first.
        attributes: The numbers and words that were set by hand on the unwrapped environment.
    """

    id: str | None
    noise: Noise = field(default_factory=lambda: Noise(sticky=0))
    obs: str | None = None
    frame_skip: int | tuple[int, int] = 1
    max_pool: bool = False
    max_frames: int | None = None
    gym_kwargs: dict[str, Any] = field(default_factory=dict, hash=False)
    custom_parts: tuple[str, ...] = ()
    attributes: dict[str, bool | int | float | str] = field(default_factory=dict, hash=False)

    @property
    def can_make(self) -> bool:
        """Whether the record describes the whole environment."""
        return self.id is not None and not self.custom_parts

    def without_changes(self) -> "EnvSettings":
        """The record as it would be had nothing been set by hand."""
        parts = tuple(part for part in self.custom_parts if not part.startswith(CHANGED))
        return replace(self, custom_parts=parts, attributes={})

    def make(self, **overrides: Any) -> Env:
        """Build the environment again. `overrides` are `make_env` arguments, such as `render_mode`."""
        if self.id is None or self.custom_parts:
            cause = "has no id" if self.id is None else f"also had {', '.join(self.custom_parts)}"
            raise ValueError(
                f"The environment cannot be rebuilt from its settings, because it {cause}. "
                "Build it in Python and pass it in, as in CGPAgent.load(path, env) or evaluate(agent, env)."
            )
        if ":" in self.id:
            raise ValueError(
                f"The saved id {self.id!r} names a module, and files may not import code. "
                "If you trust it, build the environment yourself and pass it in."
            )
        arguments = {
            **self.gym_kwargs,
            "noise": self.noise,
            "obs": self.obs or "rgb",
            "frame_skip": self.frame_skip,
            "max_pool": self.max_pool,
            "max_frames": self.max_frames,
        }
        with seeded_globals(BUILDING_SEED):
            env = make_env(self.id, **(arguments | overrides))
        vars(env.unwrapped).update(self.attributes)
        return env
