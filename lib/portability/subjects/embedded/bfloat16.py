"""bfloat16 on a processor that cannot multiply it.

Hardware that can sums the products in float32, and rounds once. So widening a few rows of the weights at a
time gives the same numbers but for the order of the sums. It takes no more memory, and is several times as
fast as torch's stand-in for that hardware.
"""

import torch
from torch.nn.functional import linear

_BLOCK = 2**21
"""The weights that are widened at a time: few enough to stay in the processor's cache."""
_FEW_ROWS = 8
"""Up to so many tokens, widening costs more than it saves."""


def is_emulated(dtype: torch.dtype, device: torch.device) -> bool:
    native = torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return dtype == torch.bfloat16 and device.type == "cpu" and not native


class WidenedLinear(torch.nn.Linear):
    def forward(self, given: torch.Tensor) -> torch.Tensor:
        if given.numel() <= _FEW_ROWS * self.in_features:
            return super().forward(given)
        blocks = self.weight.split(max(_BLOCK // self.in_features, 1))
        wide, room = given.float(), torch.empty(blocks[0].shape)
        output = torch.cat([linear(wide, room[: len(rows)].copy_(rows)) for rows in blocks], -1)
        return (output if self.bias is None else output + self.bias).to(given.dtype)


def widen(model: torch.nn.Module) -> None:
    """Have the linear layers that need it multiply in float32. Their weights stay as they are."""
    for module in model.modules():
        if type(module) is torch.nn.Linear and is_emulated(module.weight.dtype, module.weight.device):
            module.__class__ = WidenedLinear
