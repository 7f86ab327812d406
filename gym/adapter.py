"""Serves a Gymnasium environment to Prequel: python adapter.py Hopper-v5. docs/environments.md has the protocol."""

import json
import os
import sys
from typing import Any

# Replies get standard output to themselves, and whatever else is printed goes to standard error.
replies = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)


def reply(**fields: Any) -> None:
    print(json.dumps(fields), file=replies, flush=True)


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
            reply(observation=observation.tolist(), position=info.get("x_position"))
            continue
        step = request["step"]
        action = int(space.start) + step if isinstance(space, spaces.Discrete) else spaces.unflatten(space, step)
        observation, reward, terminated, truncated, info = env.step(action)
        ends = {"terminated": bool(terminated), "truncated": bool(truncated)}
        reply(observation=observation.tolist(), reward=float(reward), position=info.get("x_position"), **ends)


serve(sys.argv[1])
