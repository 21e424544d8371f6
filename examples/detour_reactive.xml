<!-- Take a detour while the path is blocked. A ReactiveFallback looks at the path on every tick, and
     halts the detour as soon as it is clear. Compare detour.xml. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Detour">
    <ReactiveFallback>
      <Condition ID="IsPrimaryPathClear"/>
      <Action ID="UseDetourPath"/>
    </ReactiveFallback>
  </BehaviorTree>
</root>
