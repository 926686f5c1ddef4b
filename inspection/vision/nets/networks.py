"""The networks that a model can have."""

STRIP = "strip"
SMALL = "small"
PUBLISHED_NETWORKS = {"alexnet": "AlexNet", "googlenet": "GoogLeNet", "resnet50": "ResNet-50", "vgg16": "VGG-16"}
PATCH_NETWORKS = {SMALL: "Small network", **PUBLISHED_NETWORKS}
NETWORK_TITLES = {STRIP: "Strip network", **PATCH_NETWORKS}
NETWORKS_FOR = {"damage": (STRIP, *PUBLISHED_NETWORKS), "species": (SMALL, *PUBLISHED_NETWORKS)}  # the default first

INPUT_PX = 224  # the side of a patch as every patch network takes it


def network_title(network: str, in_full: bool) -> str:
    """Name a network as it was trained. A published name by itself means the whole network, with every layer trained.

    The frozen variant keeps only the early stages, and a linear discriminant takes the place of the rest.
    """
    title = NETWORK_TITLES[network]
    return f"{title} (frozen trunk)" if network in PUBLISHED_NETWORKS and not in_full else title
