import torch

from retina_monai.optimizers import ConvMuon
from retina_monai.optimizers.muon import orthogonalised_kernels


def test_a_kernel_moves_along_its_gradients_singular_vectors():
    torch.manual_seed(0)
    kernel = torch.nn.Parameter(torch.zeros(16, 8, 3, 3))
    kernel.grad = torch.randn_like(kernel) * torch.logspace(-1, 0, 16).view(-1, 1, 1, 1)
    u, _, v = torch.linalg.svd(kernel.grad.flatten(1), full_matrices=False)
    ConvMuon([kernel], lr=1).step()
    assert torch.cosine_similarity(kernel.flatten(), -(u @ v).flatten(), dim=0) > 0.97


def test_other_parameters_follow_adam():
    ours, theirs = (torch.nn.Parameter(torch.ones(5)) for _ in range(2))
    optimizers = ConvMuon([ours], lr=0.5, adam_share=0.2), torch.optim.Adam([theirs], 0.1, (0.9, 0.99))
    for _ in range(3):
        for parameter, optimizer in zip((ours, theirs), optimizers, strict=True):
            parameter.grad = parameter.detach() * torch.arange(5)
            optimizer.step()
    assert torch.allclose(ours, theirs)


def test_kernels_of_one_shape_move_as_each_would_alone():
    torch.manual_seed(0)
    shapes = [(16, 8, 3, 3), (8, 16, 1, 1), (16, 8, 3, 3), (16, 8, 3, 3)]
    together, alone = ([torch.nn.Parameter(torch.zeros(shape)) for shape in shapes] for _ in range(2))
    optimizers = [ConvMuon(together, lr=1), *(ConvMuon([kernel], lr=1) for kernel in alone)]
    for step in range(3):
        for number, pair in enumerate(zip(together, alone, strict=True)):
            gradient = 10**number * torch.randn(shapes[number])
            for kernel in pair:
                kernel.grad = None if step == number else gradient.clone()
        for optimizer in optimizers:
            optimizer.step()
    for ours, theirs in zip(together, alone, strict=True):
        assert (ours - theirs).norm() < 0.02 * theirs.norm()


def test_the_padded_batches_of_a_gpu_give_the_same_updates():
    torch.manual_seed(0)
    kernels = [torch.randn(shape) for shape in [(16, 8, 3, 3), (8, 16, 1, 1), (16, 32, 1, 3), (16, 8, 1, 1)]]
    padded, plain = (orthogonalised_kernels(kernels, padded=choice) for choice in (True, False))
    for ours, theirs in zip(padded, plain, strict=True):
        assert ours.shape == theirs.shape and (ours - theirs).norm() < 0.02 * theirs.norm()
