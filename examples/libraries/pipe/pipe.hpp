// Hands numbers from one thread to another.
#ifndef PIPE_HPP
#define PIPE_HPP

#include <memory>
#include <string>

class Pipe
{
public:
    explicit Pipe(const std::string &name);
    ~Pipe();
    void put(unsigned number);
    unsigned take();

private:
    // Out of sight, so that the class is the same with and without profiling.
    struct State;
    std::unique_ptr<State> state_;
};

#endif
