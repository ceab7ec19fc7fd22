etasweep_module(model
  SOURCES columns.cpp declaration.cpp log.cpp models.cpp network_text.cpp study.cpp widening.cpp
  PUBLIC etasweep_core etasweep_formula)
etasweep_module(declaration_json
  SOURCES declaration_json.cpp
  PUBLIC etasweep_model
  PRIVATE nlohmann_json::nlohmann_json)
etasweep_module(registry SOURCES registry.cpp PUBLIC etasweep_model)

# A model's folder declares the module etasweep_<folder>.
function(etasweep_model folder)
  add_subdirectory(${folder})
  target_link_libraries(etasweep_registry PRIVATE etasweep_${folder})
endfunction()

add_subdirectory(training)
add_subdirectory(activations)
etasweep_model(batch)
etasweep_model(online)
etasweep_model(sgd)
etasweep_model(mlp)
