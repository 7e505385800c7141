-- Argo CD's health of a SchedulingDiagnosis or a SchedulingCheck. The operator writes the sentence; this passes it on.
local status = obj.status or {}
local generation = obj.metadata and obj.metadata.generation

-- A verdict on an older spec must not fail the sync that changes it.
if status.conditions ~= nil and (generation == nil or status.observedGeneration == generation) then
  local health = { Ready = "Healthy", Reconciling = "Progressing", Stalled = "Degraded" }
  for _, condition in ipairs(status.conditions) do
    if condition.status == "True" and health[condition.type] ~= nil then
      return { status = health[condition.type], message = condition.message or "" }
    end
  end
end

return { status = "Progressing", message = "Waiting for the unpend operator" }
