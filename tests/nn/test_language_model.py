import torch

from lettertag.nn.language_model import LanguageModel


def test_each_direction_predicts_only_the_word_it_has_yet_to_read():
    torch.manual_seed(0)
    states = torch.randn(3, 8, requires_grad=True)
    words, word_ids = torch.randn(2, 5), torch.tensor([0, 1, 0])
    LanguageModel(hidden_width=4, word_width=5)(
        states, words, word_ids, torch.tensor([0, 1])
    ).backward()
    used = states.grad.view(3, 2, 4).any(dim=2)
    assert used.tolist() == [[True, False], [True, True], [False, True]]


def test_a_words_score_is_its_product_with_the_guess():
    torch.manual_seed(0)
    model, states, words = (
        LanguageModel(hidden_width=4, word_width=5),
        torch.randn(3, 4),
        torch.randn(6, 5),
    )
    torch.testing.assert_close(
        model.next_scores(states, words), 0.3 * model.ahead(states) @ words.T
    )
