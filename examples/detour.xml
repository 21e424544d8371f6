<!-- Take a detour when the path is blocked. A Fallback has memory, so once the detour has begun it does
     not look at the path again. Compare detour_reactive.xml. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Detour">
    <Fallback>
      <Condition ID="IsPrimaryPathClear"/>
      <Action ID="UseDetourPath"/>
    </Fallback>
  </BehaviorTree>
</root>
