"""Makes a Hugging Face encoder as quick as it can be when it will only tag."""

from typing import Any

import torch
from torch import Tensor, nn

from models import devices

# Blocks that are known to be a linear layer and its activation, and no more.
FEED_FORWARD = ("BertIntermediate", "RobertaIntermediate", "XLMRobertaIntermediate")


class PackedLinear(nn.Module):
    """Weights in oneDNN's own layout. An ordinary layer has them repacked for every batch."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        # Some models read the type of their weights.
        self.weight, self.bias = linear.weight[:0].detach().clone(), linear.bias
        self.then: tuple[str, list[float], str] = "none", [], ""
        self._packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 1024)

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs.to(self.weight.dtype)
        return torch.ops.mkldnn._linear_pointwise(inputs, self._packed, self.bias, *self.then)


def freeze_model(model: Any, device: torch.device) -> None:
    precision = devices.precision(device)
    half = device.type == "cpu" and precision == torch.bfloat16
    # oneDNN may be left out of a build, or held to older instructions.
    packing = (
        half
        and torch.backends.mkldnn.is_available()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )
    if packing:
        # In bfloat16 the fused kernel is the slower one at the lengths of sentences.
        model.set_attn_implementation("eager")
    for name, module in list(model.named_modules()):
        if isinstance(module, nn.Linear):
            # Autocast would otherwise convert these weights again for every batch.
            module.to(precision)
            if packing:
                model.set_submodule(name, PackedLinear(module))
            elif precision == torch.float32:
                # The product is a little quicker with the weights stored the other way round.
                module.weight.data = module.weight.data.T.contiguous().T
    if packing and getattr(model.config, "hidden_act", None) == "gelu":
        # oneDNN applies the activation while the product is still in its registers.
        for block in model.modules():
            if type(block).__name__ in FEED_FORWARD:
                block.dense.then, block.intermediate_act_fn = ("gelu", [], "none"), nn.Identity()
