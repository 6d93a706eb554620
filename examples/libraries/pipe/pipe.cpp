#include "pipe.hpp"

#include "profile.hpp"

#include <queue>

struct Pipe::State {
    PIPE_MUTEX(mutex);
    PIPE_CONDITION(filled);
    std::queue<unsigned> numbers;
};

Pipe::Pipe(const std::string &name) : state_(std::make_unique<State>())
{
    PIPE_NAME_MUTEX(state_->mutex, name);
}

Pipe::~Pipe() = default;

void Pipe::put(unsigned number)
{
    PIPE_FUNCTION();
    const std::lock_guard<decltype(state_->mutex)> lock(state_->mutex);
    state_->numbers.push(number);
    state_->filled.notify_one();
}

unsigned Pipe::take()
{
    PIPE_FUNCTION();
    std::unique_lock<decltype(state_->mutex)> lock(state_->mutex);
    state_->filled.wait(lock, [this] { return !state_->numbers.empty(); });
    const unsigned number = state_->numbers.front();
    state_->numbers.pop();
    return number;
}
