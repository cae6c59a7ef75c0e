"""Walk a 4x4 grid to its far corner. Every move costs a little."""

import copy
import random
from collections import deque

import torch
import torch.nn.functional as F
from torch import nn, optim

SIZE = 4
MOVES = [(0, 1), (1, 0), (0, -1), (-1, 0)]
GOAL = (SIZE - 1, SIZE - 1)


def move(place, action):
    return tuple(min(max(a + b, 0), SIZE - 1) for a, b in zip(place, MOVES[action], strict=True))


def observe(place):
    return F.one_hot(torch.tensor(place), SIZE).float().view(1, -1)


@torch.no_grad()
def best_action(place):
    return policy(observe(place)).max(1).indices.item()


def learn():
    states, actions, next_states = zip(*random.sample(memory, 32), strict=True)
    unfinished = torch.tensor([state is not None for state in next_states], dtype=torch.bool)
    future = torch.zeros(32)
    with torch.no_grad():
        future[unfinished] = target(torch.cat([s for s in next_states if s is not None])).max(1)[0]
    values = policy(torch.cat(states)).gather(1, torch.tensor(actions).unsqueeze(1))
    loss = F.smooth_l1_loss(values, (0.9 * future + (~unfinished).float() - 0.01).unsqueeze(1))
    optimizer.zero_grad()
    loss.backward()
    torch.nn.utils.clip_grad_value_(policy.parameters(), 1)
    optimizer.step()
    for slow, fast in zip(target.parameters(), policy.parameters(), strict=True):
        slow.data.copy_(0.95 * slow.data + 0.05 * fast.data)


random.seed(1)
torch.manual_seed(1)
policy = nn.Sequential(nn.Linear(2 * SIZE, 64), nn.ReLU(), nn.Linear(64, len(MOVES)))
target = copy.deepcopy(policy).requires_grad_(False)
optimizer = optim.RMSprop(policy.parameters(), lr=1e-3)
memory = deque(maxlen=2000)
place = (0, 0)
for _ in range(2000):
    action = random.randrange(len(MOVES)) if random.random() < 0.5 else best_action(place)
    reached = move(place, action)
    memory.append((observe(place), action, None if reached == GOAL else observe(reached)))
    place = (0, 0) if reached == GOAL else reached
    if len(memory) >= 32:
        learn()

place = (0, 0)
for _ in range(2 * (SIZE - 1)):
    place = move(place, best_action(place))
print(f"the shortest walk ends at {place}")
assert place == GOAL
