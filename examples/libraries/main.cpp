// This program knows nothing of zonetick. Its libraries record into one trace if they were built to.
#include "pipe.hpp"
#include "shards.h"

#include <cstdio>
#include <thread>

int main()
{
    Pipe orders("orders");
    std::thread customer([&orders] {
        for (unsigned i = 0; i < 100; i++)
            orders.put(i);
    });
    long sum = 0;
    for (int i = 0; i < 100; i++)
        sum = shards_add(orders.take(), 1);
    customer.join();
    std::printf("%ld odd orders\n", sum);
    return 0;
}
