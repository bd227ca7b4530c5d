"""The Keras models that lie beside a bundle's converted files."""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from cottonscout.backends.muting import muted_stderr
from cottonscout.bundle import Bundle
from cottonscout.errors import BundleError
from cottonscout.manifest import TierName
from cottonscout_trainer.recipes import RECIPES

if TYPE_CHECKING:
    import keras


def recipe_module(name: str) -> ModuleType:
    """Importing a recipe also registers its layers with Keras."""
    with muted_stderr():  # TensorFlow announces its kernels whatever its log level.
        return import_module(RECIPES[name])


def save_model(recipe: str, model: "keras.Model", folder: Path, tier: TierName) -> None:
    module = recipe_module(recipe)
    if hasattr(module, "save_model"):
        module.save_model(model, folder, tier)
    else:
        model.save(folder / f"{tier}.keras")


def load_model(bundle: Bundle, tier: TierName) -> "keras.Model":
    """A tier's float model. Safe mode keeps a stranger's file from running code."""
    for path in bundle.folder.glob(f"{tier}.*"):
        bundle.inside(path.name)
    if bundle.manifest.recipe in RECIPES:
        module = recipe_module(bundle.manifest.recipe)
        if hasattr(module, "load_model"):
            return module.load_model(bundle, tier)
    path = bundle.folder / f"{tier}.keras"
    if not path.is_file():
        raise BundleError(f"bundle {bundle.folder} has no {path.name}: use the folder that `train` wrote")
    import keras

    try:
        return keras.saving.load_model(path, compile=False, safe_mode=True)
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise BundleError(f"{path} cannot be loaded: {str(error).splitlines()[0]}") from error
