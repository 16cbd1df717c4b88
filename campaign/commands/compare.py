"""The strategies that `campaign compare` replays."""

from collections.abc import Sequence
from dataclasses import replace

from campaign.picking.strategy import Strategy
from campaign.settings import Loop, Model


def variants(
    strategy: Strategy, models: Sequence[str], samplers: Sequence[str], acquisitions: Sequence[str]
) -> dict[str, Strategy]:
    """By title: the campaign's strategy, picks at random, and the campaign's with one setting changed for each name."""

    def with_loop(**changes: object) -> Strategy:
        return replace(strategy, loop=Loop.model_validate(dict(strategy.loop) | {"stop_chance": None} | changes))

    strategies = {"as set": with_loop(), "chance": with_loop(sampler="random", acquisition="random")}
    for text in models:
        name, features = name_and_features(text)
        model = Model.model_validate(dict(strategy.features.settings) | {"surrogate": name, "features": features})
        strategies[f"model {text}"] = replace(with_loop(), surrogates=strategy.surrogates.under(model))
    for text in samplers:
        name, features = name_and_features(text)
        strategies[f"sampler {text}"] = with_loop(sampler=name, sample_in=features or strategy.loop.sample_in)
    for name in acquisitions:
        strategies[f"rule {name}"] = with_loop(acquisition=name)  # titled after the option, --rule
    return strategies


def name_and_features(text: str) -> tuple[str, list[str]]:
    """Features follow a colon, joined by plus signs: `gp:fa5+morgan`."""
    name, _, features = text.partition(":")
    return name, features.split("+") if features else []
