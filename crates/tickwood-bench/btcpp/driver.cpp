// Times a tree on an installed BehaviorTree.CPP, for tickwood-bench.
//
// Usage: btcpp_driver TREE.xml
// It first prints the nanoseconds that loading took. Then each line of input is a number of ticks, and each
// line of output is the nanoseconds that they took and the leaf calls that they made.
#include <behaviortree_cpp/bt_factory.h>

#include <chrono>
#include <cstdint>
#include <iostream>

using BT::NodeStatus;
using Clock = std::chrono::steady_clock;

static std::uint64_t calls = 0;

static NodeStatus counted(NodeStatus status) {
  ++calls;
  return status;
}

template <NodeStatus ANSWER>
struct Check : BT::ConditionNode {
  using ConditionNode::ConditionNode;
  static BT::PortsList providedPorts() { return {}; }
  NodeStatus tick() override { return counted(ANSWER); }
};

template <NodeStatus ON_RESUME>
struct Work : BT::StatefulActionNode {
  using StatefulActionNode::StatefulActionNode;
  static BT::PortsList providedPorts() { return {}; }
  NodeStatus onStart() override { return counted(NodeStatus::RUNNING); }
  NodeStatus onRunning() override { return counted(ON_RESUME); }
  void onHalted() override {}
};

struct Add : BT::SyncActionNode {
  using SyncActionNode::SyncActionNode;
  static BT::PortsList providedPorts() {
    return {BT::InputPort<double>("a"), BT::InputPort<double>("b"), BT::OutputPort<double>("sum")};
  }
  NodeStatus tick() override {
    setOutput("sum", getInput<double>("a").value() + getInput<double>("b").value());
    return counted(NodeStatus::SUCCESS);
  }
};

static long long nanoseconds_since(Clock::time_point start) {
  return std::chrono::duration_cast<std::chrono::nanoseconds>(Clock::now() - start).count();
}

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: btcpp_driver TREE.xml\n";
    return 2;
  }
  BT::BehaviorTreeFactory factory;
  factory.registerNodeType<Check<NodeStatus::SUCCESS>>("Ok");
  factory.registerNodeType<Check<NodeStatus::FAILURE>>("No");
  factory.registerNodeType<Work<NodeStatus::RUNNING>>("Busy");
  factory.registerNodeType<Work<NodeStatus::SUCCESS>>("Step");
  factory.registerNodeType<Add>("Add");

  const auto before_loading = Clock::now();
  auto tree = factory.createTreeFromFile(argv[1]);
  std::cout << nanoseconds_since(before_loading) << std::endl;

  for (std::uint64_t ticks = 0; std::cin >> ticks;) {
    calls = 0;
    const auto start = Clock::now();
    for (std::uint64_t tick = 0; tick < ticks; ++tick) {
      // tickOnce() also waits on a condition variable, which can cost far more than the tick.
      tree.tickExactlyOnce();
    }
    std::cout << nanoseconds_since(start) << ' ' << calls << std::endl;
  }
}
