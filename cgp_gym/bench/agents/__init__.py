"""The agents that can be named in an experiment."""

from cgp_gym.bench.agents import blind, evolved, neuroevolved, trivial, zoo
from cgp_gym.bench.agents.learner import Learner

LEARNERS: dict[str, Learner] = {
    "cgp": evolved.learner("racing"),
    "blind": blind.BLIND,
    "reimpl": evolved.learner("reimpl"),
    "reeval": evolved.learner("reeval"),
    "tourn": evolved.learner("tourn"),
    "neat": neuroevolved.NEAT,
    "linear": neuroevolved.LINEAR,
    "dqn": zoo.DQN,
    "ppo": zoo.PPO,
    "random": trivial.RANDOM,
    "constant": trivial.CONSTANT,
}
