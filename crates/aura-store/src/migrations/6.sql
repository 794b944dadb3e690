-- The engine's state says where the open cards begin.
DROP INDEX open_cards;
