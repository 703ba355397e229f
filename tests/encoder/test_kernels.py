import pytest
import torch

from stk_train.encoder.fast.attention import attend
from stk_train.encoder.fast.dropout import HashedDropout


@pytest.fixture
def threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


def run(lengths, query, key, value, rate=0.0):
    """The tensors have the shape (heads, tokens, size). The same call draws the same mask."""
    torch.manual_seed(1)
    ends = torch.tensor([0, *lengths]).cumsum(0)
    output, _ = attend(None, query[None], key[None], value[None], None, cu_seq_lens_q=ends, dropout=rate, scaling=0.3)
    return output[0].transpose(0, 1)


def reveal_masks(lengths, heads, rate):
    """With equal scores and one value for each token, the output is the mask."""
    values = torch.eye(sum(lengths)).repeat(heads, 1, 1)
    return run(lengths, values * 0, values * 0, values, rate) > 0


def assert_independent(masks):
    correlations = torch.stack([mask.ravel() for mask in masks]).float().corrcoef()
    assert (correlations - torch.eye(len(masks))).abs().max() < 4.5 / masks[0].numel() ** 0.5


@pytest.mark.parametrize("rate", [0.0, 0.3])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 4e-3)])
@pytest.mark.parametrize(("size", "spread"), [(8, 1), (26, 10), (64, 1)])
def test_attention_has_the_output_and_gradients_of_its_formula(size, spread, dtype, tolerance, rate):
    lengths = [150, 65, 64, 17, 16, 3, 1]
    torch.manual_seed(0)
    *inputs, upstream = (spread * torch.randn(3, sum(lengths), size, dtype=dtype, requires_grad=True) for _ in range(4))
    output = run(lengths, *inputs, rate)
    q, k, v = exact = [one.double() for one in inputs]
    same_text = torch.block_diag(*(torch.ones(length, length, dtype=torch.bool) for length in lengths))
    weights = (0.3 * q @ k.mT).masked_fill(~same_text, -torch.inf).softmax(dim=-1)
    expected = (weights * reveal_masks(lengths, 3, rate) / (1 - rate)) @ v
    ours = output, *torch.autograd.grad(output, inputs, upstream)
    theirs = expected, *torch.autograd.grad(expected, exact, upstream.double())
    for one, other in zip(ours, theirs, strict=True):
        assert (one - other).abs().max() < tolerance * spread * other.abs().max()
        if (dtype, spread) == (torch.float32, 1):
            torch.testing.assert_close(one, other.float())


def test_attentions_masks_are_independent_across_heads_texts_queries_and_keys():
    masks = reveal_masks([192, 192], heads=2, rate=0.3)
    first, second = masks[0, :192, :192], masks[0, 192:, 192:]
    assert first.float().mean() == pytest.approx(0.7, abs=0.01)
    shifted = [first.roll(shift, axis) for shift in (1, 64) for axis in (0, 1)]
    assert_independent([first, second, masks[1, :192, :192], *shifted])


def test_dropout_has_its_rate_independent_masks_and_their_gradient():
    torch.manual_seed(0)
    ones = torch.ones(1001, 999, requires_grad=True)
    first, second = (HashedDropout(0.3)(ones.T) for _ in range(2))
    assert first.unique().tolist() == pytest.approx([0, 1 / 0.7])
    assert (first == 0).float().mean() == pytest.approx(0.3, abs=0.002)
    assert_independent([second, *(first.ravel().roll(shift) for shift in (0, 1, 2, 4, 16, 384, 1001, 2**16))])
    assert torch.equal(torch.autograd.grad(first.sum(), ones)[0].T, first)


def test_the_number_of_threads_changes_nothing(threads):
    inputs, outcomes = torch.randn(3, 2, 60, 8, requires_grad=True), []
    for count in (1, 7):
        threads(count)
        output = HashedDropout(0.3)(run([40, 11, 9], *inputs, rate=0.3))
        outcomes.append((output, torch.autograd.grad(output.sum(), inputs)))
        assert torch.get_num_threads() == count
    torch.testing.assert_close(*outcomes, atol=0, rtol=0)
