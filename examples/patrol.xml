<!-- A mistake to find: the Sequence asks about the battery once, and then drives on whatever happens. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Patrol">
    <Sequence>
      <Condition ID="BatteryOk"/>
      <Action ID="Drive"/>
    </Sequence>
  </BehaviorTree>
</root>
