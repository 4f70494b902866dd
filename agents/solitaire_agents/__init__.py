"""Training and evaluating solitaire agents. The public API is the names in `__all__`, and the module `sb3`."""

from solitaire_agents._benchmark import BENCHMARK, BenchmarkTask
from solitaire_agents._evaluation.benchmark import benchmark
from solitaire_agents._evaluation.datasets import ExportedDataset, export_dataset
from solitaire_agents._evaluation.evaluate import evaluate, evaluate_puzzles
from solitaire_agents._evaluation.verify import merge_reports, verify_report
from solitaire_agents._policies.agent import Agent, GiveUp, Planner, Player, Policy, TextAgent
from solitaire_agents._policies.chat_model import ChatModel
from solitaire_agents._policies.loader import load_agent
from solitaire_agents._policies.lookahead import Lookahead
from solitaire_agents._runs.config import TrainConfig
from solitaire_agents._runs.sections import ChooserConfig, PpoConfig, RerankerConfig, SelfplayConfig
from solitaire_agents._training.loop import TrainProgress, train
from solitaire_agents._training.to_torch import torch_policy

__all__ = [
    "BENCHMARK",
    "Agent",
    "BenchmarkTask",
    "ChatModel",
    "ChooserConfig",
    "ExportedDataset",
    "GiveUp",
    "Lookahead",
    "Planner",
    "Player",
    "Policy",
    "PpoConfig",
    "RerankerConfig",
    "SelfplayConfig",
    "TextAgent",
    "TrainConfig",
    "TrainProgress",
    "benchmark",
    "evaluate",
    "evaluate_puzzles",
    "export_dataset",
    "load_agent",
    "merge_reports",
    "torch_policy",
    "train",
    "verify_report",
]
