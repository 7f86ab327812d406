"""Serves a Gymnasium environment to Prequel: python adapter.py Hopper-v5. docs/reference/environments.md has the protocol."""

import json
import os
import sys
from typing import Any

# Replies get standard output to themselves, and whatever else is printed goes to standard error.
replies = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)


def reply(**fields: Any) -> None:
    """NumPy's numbers and arrays go as plain ones."""
    print(json.dumps(fields, default=lambda value: value.tolist()), file=replies, flush=True)


def position_in(info: dict[str, Any]) -> float | None:
    import numpy

    position = numpy.asarray(info.get("x_position"), dtype=float)
    return float(position.item()) if position.size == 1 and numpy.isfinite(position).all() else None


def serve(name: str) -> None:
    import gymnasium
    from gymnasium import spaces

    env: gymnasium.Env[Any, Any] = gymnasium.wrappers.FlattenObservation(gymnasium.make(name))
    space = env.action_space
    sizes = {"observations": spaces.flatdim(env.observation_space), "steps": env.spec and env.spec.max_episode_steps}
    if isinstance(space, spaces.Discrete):
        reply(**sizes, choices=int(space.n))
    elif isinstance(space, spaces.Box) and space.is_bounded():
        reply(**sizes, low=space.low.ravel().tolist(), high=space.high.ravel().tolist())
    else:
        sys.exit(f"its actions are {space}, and must be Discrete or a bounded Box")

    for line in sys.stdin:
        request = json.loads(line)
        if "reset" in request:
            observation, info = env.reset(seed=request["reset"])
            reply(observation=observation, position=position_in(info))
            continue
        step = request["step"]
        action = int(space.start) + step if isinstance(space, spaces.Discrete) else spaces.unflatten(space, step)
        observation, reward, terminated, truncated, info = env.step(action)
        ends = {"terminated": bool(terminated), "truncated": bool(truncated)}
        reply(observation=observation, reward=float(reward), position=position_in(info), **ends)


serve(sys.argv[1])
