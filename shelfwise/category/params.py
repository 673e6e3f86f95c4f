from typing import Literal

from pydantic import Field

from shelfwise.neural.plan import ENCODER, NetworkParams


class ClassifierParams(NetworkParams):
    section = "classifier"
    architecture: Literal["blend", "cnn", "transformer", "nb", "svm", "forest"] = "blend"
    max_labels: int = Field(5_000, ge=2)
    cross_validation_folds: int = Field(0, ge=0)
    encoder: str = ENCODER
