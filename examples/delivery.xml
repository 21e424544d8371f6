<!-- Fetch a parcel and deliver it. The battery guard is reactive, so charging interrupts any step.
     The steps are in a SequenceWithMemory, so the robot then goes on where it was. -->
<root BTCPP_format="4" main_tree_to_execute="Delivery">
  <BehaviorTree ID="Delivery">
    <ReactiveSequence>
      <Fallback name="KeepCharged">
        <Condition ID="BatteryOk"/>
        <Action ID="Recharge"/>
      </Fallback>
      <SequenceWithMemory name="Steps">
        <SubTree ID="GoTo" name="ToDepot" place="depot"/>
        <Action ID="PickUp" address="{address}"/>
        <SubTree ID="GoTo" name="ToCustomer" place="{address}"/>
        <Action ID="HandOver" _onSuccess="delivered += 1"/>
      </SequenceWithMemory>
    </ReactiveSequence>
  </BehaviorTree>

  <BehaviorTree ID="GoTo">
    <RetryUntilSuccessful num_attempts="3">
      <Timeout msec="60000">
        <Action ID="Drive" goal="{place}"/>
      </Timeout>
    </RetryUntilSuccessful>
  </BehaviorTree>

  <TreeNodesModel>
    <Action ID="Drive">
      <input_port name="goal" type="std::string"/>
    </Action>
    <Action ID="PickUp">
      <output_port name="address" type="std::string"/>
    </Action>
  </TreeNodesModel>
</root>
