"""The distances that call wood unknown, and models from before there were three."""

import numpy as np
import pytest
import torch

from inspection.vision.nets.card import SpeciesCard
from inspection.vision.nets.patch_net import ARCHITECTURES, Discriminant, PatchNet
from training.engine.patches.discriminant import HeldBack
from training.engine.patches.patch_tuning import tune_species


def discriminant(scales, width=2):
    """Return one whose three centres lie at a distance of 10 around the origin."""
    centres = torch.tensor([[10, 0], [-5, 8.66], [-5, -8.66]])
    values = {"mean": torch.zeros(width), "whitening": torch.eye(width, 2), "centres": centres, "basis": torch.eye(2)}
    return Discriminant(values | {"priors": torch.zeros(3), "scales": torch.tensor(scales)})


def test_wood_between_two_species_is_further_than_wood_as_far_out_beyond_one():
    between, beyond = [7.0, 4.0], [15.0, 0.0]
    along, _, angled = discriminant([1, 1, 1, 1]).distances(torch.tensor([between, beyond]))
    assert along[:, 0].tolist() == pytest.approx([25, 25])
    assert angled[:, 0].tolist() == pytest.approx([1.81, 0], abs=0.01)


def test_an_older_model_opens_and_is_judged_by_its_two_distances():
    network = PatchNet(ARCHITECTURES["small"]())
    network.discriminant = discriminant([1, 1, 1, 1], width=1440)
    weights = network.state_dict() | {"discriminant.scales": torch.tensor([1, 0.01, 0.002])}
    older = PatchNet.from_weights("small", weights).discriminant
    assert older(7 * torch.eye(1, 1440))[1][0].tolist() == pytest.approx([0.09, 2.19, 2.19], abs=0.01)


@pytest.mark.parametrize("odd_answer", [0, 1], ids=["of an unusual look", "taken for another species"])
def test_a_few_odd_validation_boards_do_not_let_other_wood_pass_as_known(odd_answer):
    tuned, between = discriminant([1, 1, 1, 1]), torch.tensor([[4.0, 5.0]])
    answers = torch.arange(90) % 3
    usual = tuned.centres[answers] + torch.randn(90, 2, generator=torch.Generator().manual_seed(0))
    features, answers = torch.cat([usual, *[between] * 4]), torch.cat([answers, torch.full((4,), odd_answer)])
    card = SpeciesCard("Test", network="small", classes=("a", "b", "c"), side_px=224, clean_only=True, rule="mean")
    tune_species(card, tuned, HeldBack(features, None, answers, np.arange(94)))
    assert tuned(between)[1].min() > 1
    assert tuned(usual)[1].min(dim=1).values.max() < 1
