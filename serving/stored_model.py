"""A stored bot as a Model."""

from ..core.records import Arrays, Output, View
from ..core.sampling import logits_of
from .manifest import Manifest, Signature


class StoredModel:
    """Turns an export's outputs, which are made for apps, back into an `Output`."""

    version = 0

    def __init__(self, signature: Signature, manifest: Manifest) -> None:
        self.spec, self.view, self.memory_size = (
            manifest.encoding,
            View(manifest.encoding.name),
            manifest.state_size,
        )
        self._signature, self._inputs = signature, list(manifest.inputs)
        self.gives_q_values = "q_values" in signature.signatures["serving_default"]["outputs"]

    def __call__(self, rows: Arrays) -> Output:
        outputs = self._signature({name: rows[name] for name in self._inputs})
        best, scale = self.spec.action.from_game(outputs["action"]), None
        if self.gives_q_values:
            scores = outputs["q_values"]
        elif "mean" in outputs:
            scores, scale = (outputs[name].reshape(len(best), -1) for name in ("mean", "scale"))
        else:
            scores = logits_of(outputs["probabilities"])
        values = outputs.get("seat_values", outputs["value"][:, None])
        return Output(scores, values, outputs.get("state"), scale=scale, best=best)
