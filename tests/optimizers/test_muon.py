import torch

from retina_monai.optimizers import ConvMuon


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
