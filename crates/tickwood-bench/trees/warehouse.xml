<!-- A picker's shift, shaped like the trees of real robots: subtrees, retries, timeouts and guards. -->
<root BTCPP_format="4" main_tree_to_execute="Main">
 <BehaviorTree ID="Main">
  <Sequence>
   <Script code="picked := 0; estop := false; zone := 'aisle'"/>
   <ReactiveSequence>
    <Inverter><No name="IsBumped"/></Inverter>
    <Fallback>
     <Ok name="IsCharged"/>
     <SubTree ID="GoTo" _autoremap="true"/>
    </Fallback>
    <Sequence _while="!estop">
     <Repeat num_cycles="3">
      <Sequence>
       <SubTree ID="GoTo" _autoremap="true"/>
       <SubTree ID="Pick" count="{picked}"/>
      </Sequence>
     </Repeat>
     <SubTree ID="GoTo" _autoremap="true"/>
     <Step name="Unload" _skipIf="picked == 0" _onSuccess="picked = 0"/>
     <ForceSuccess><Step name="Report"/></ForceSuccess>
    </Sequence>
   </ReactiveSequence>
  </Sequence>
 </BehaviorTree>
 <BehaviorTree ID="GoTo">
  <RetryUntilSuccessful num_attempts="3">
   <Fallback>
    <No name="IsThere"/>
    <Sequence>
     <Switch2 variable="{zone}" case_1="dock" case_2="aisle">
      <Step name="PlanSlow"/>
      <Step name="Plan"/>
      <No name="IsLost"/>
     </Switch2>
     <Timeout msec="60000">
      <ReactiveSequence>
       <Ok name="IsPathClear"/>
       <Sequence><Step name="Turn"/><Step name="Follow"/></Sequence>
      </ReactiveSequence>
     </Timeout>
    </Sequence>
    <ForceFailure><Step name="BackUp"/></ForceFailure>
   </Fallback>
  </RetryUntilSuccessful>
 </BehaviorTree>
 <BehaviorTree ID="Pick">
  <Sequence _onSuccess="count += 1">
   <Parallel><Step name="RaiseMast"/><Step name="OpenGripper"/></Parallel>
   <IfThenElse>
    <Ok name="IsSeen"/>
    <Step name="Reach"/>
    <Step name="Search"/>
   </IfThenElse>
   <RetryUntilSuccessful num_attempts="2">
    <Sequence><Step name="Grip"/><Ok name="IsHeld"/></Sequence>
   </RetryUntilSuccessful>
   <Step name="Stow"/>
  </Sequence>
 </BehaviorTree>
</root>
