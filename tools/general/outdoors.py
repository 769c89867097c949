"""Fits the heard concepts to the outdoors, with no training."""

from dataclasses import replace

from streamer.model.model import Model
from streamer.views.convolution import Convolution

# The probability of `beach` by sight from which its sound is believed in full. Tyres on a wet road sound like surf.
BEACH_SEEN = 0.05


def for_outdoors(model: Model) -> Model:
    """`dog` listens through the wind filter, and `beach` is heard only where the picture allows it.

    The other concepts keep the plain spectrum, since the filter takes surf, engines and bass for wind.
    """
    network, dog = model.views["convolution"], model.concepts["dog"]
    assert isinstance(network, Convolution)
    views = tuple("windless" if name == "convolution" else name for name in dog.voters["sound"].views)
    concepts = {
        "dog": replace(dog, voters={**dog.voters, "sound": replace(dog.voters["sound"], views=views)}),
        "beach": replace(model.concepts["beach"], heard_if_seen=BEACH_SEEN),
    }
    windless = replace(network, wind_filter=True)
    return replace(model, views={**model.views, "windless": windless}, concepts={**model.concepts, **concepts})
