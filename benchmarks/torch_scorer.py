"""The cross-validation of scorer.py. Imported only in the model runtime."""

import torch

from funicular.training.trainers.value_network import FeatureExtractor, LogisticHead


def predict_out_of_fold(student_weights, prompts, pass_rates, root_ids, folds):
    """Return each prompt's predicted pass rate, from a head that was fitted on the other folds."""
    features = FeatureExtractor(student_weights).extract_features(prompts)
    targets, predictions = torch.tensor(pass_rates), torch.zeros(len(prompts))
    for test_mask in (torch.tensor(folds) == fold for fold in set(folds)):
        train_root_ids = [root_id for root_id, is_test in zip(root_ids, test_mask, strict=True) if not is_test]
        head = LogisticHead.from_training_data(features[~test_mask], targets[~test_mask], train_root_ids)
        predictions[test_mask] = head.compute_logits(features[test_mask]).sigmoid()
    return predictions.numpy()
