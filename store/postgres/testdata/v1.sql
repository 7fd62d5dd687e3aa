-- A database of schema version 1, from pg_dump --column-inserts, less its settings and its schema's name.
SET check_function_bodies = false;
CREATE FUNCTION ambit_charge(moment bigint, key bytea, amount numeric, maxima numeric[], windows bigint[], exact bigint, grain bigint, idle bigint, OUT broken integer, OUT used numeric) RETURNS record
    LANGUAGE plpgsql
    AS $$
DECLARE
	c ambit_counters;
	horizon bigint;
BEGIN
	SELECT * INTO c FROM ambit_counters WHERE id = key FOR UPDATE;
	IF NOT FOUND THEN
		INSERT INTO ambit_counters (id) VALUES (key) RETURNING * INTO c;
	END IF;
	FOR i IN 1 .. cardinality(maxima) LOOP
		used := c.total - coalesce((SELECT total FROM ambit_totals
			WHERE counter = key AND at <= moment - windows[i] ORDER BY at DESC LIMIT 1), 0);
		IF used + amount > maxima[i] THEN
			broken := i - 1;
			RETURN;
		END IF;
		c.longest := greatest(c.longest, windows[i]);
	END LOOP;
	c.total := c.total + amount;
	c.last := greatest(c.last, moment);
	INSERT INTO ambit_totals VALUES (key, c.last, c.total) ON CONFLICT (counter, at) DO UPDATE SET total = excluded.total;
	horizon := (moment - greatest(c.longest, exact)) / grain * grain;
	IF horizon > c.thinned THEN
		DELETE FROM ambit_totals WHERE counter = key AND at >= c.thinned AND at < horizon AND at NOT IN (
			SELECT max(at) FROM ambit_totals WHERE counter = key AND at >= c.thinned AND at < horizon GROUP BY at / grain);
	END IF;
	-- The expiry moves once a grain, so that most updates leave its index alone.
	UPDATE ambit_counters SET total = c.total, last = c.last, longest = c.longest, thinned = greatest(c.thinned, horizon),
		expires = least((c.last / grain + 1)::numeric * grain + greatest(c.longest, idle), 9223372036854775807)
	WHERE id = key;
END $$;
CREATE FUNCTION ambit_commit(moment bigint, locks bigint[], shared boolean[], kinds text[], spaces bytea[], heads bytea[], rests bytea[], olds bytea[], news bytea[], expiries bigint[], amounts text[], counts integer[], maxima text[], windows bigint[], exact bigint, grain bigint, idle bigint, OUT refused integer, OUT broken integer, OUT used numeric) RETURNS record
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
DECLARE
	op record;
	bounds integer := 0;
BEGIN
	IF current_setting('synchronous_commit') = 'off' THEN
		SET LOCAL synchronous_commit = on;
	END IF;
	PERFORM CASE WHEN l.shared THEN pg_advisory_xact_lock_shared(l.id) ELSE pg_advisory_xact_lock(l.id) END
	FROM unnest(locks, shared) l (id, shared);
	BEGIN
		FOR op IN SELECT * FROM unnest(kinds, spaces, heads, rests, olds, news, expiries, amounts, counts)
			WITH ORDINALITY o (kind, space, head, rest, old, new, expires, amount, count, place)
		LOOP
			refused := op.place - 1;
			CASE op.kind
			WHEN 'create' THEN
				INSERT INTO ambit_records AS r (space, head, rest, expires, value) VALUES (op.space, op.head, op.rest, op.expires, op.new)
				ON CONFLICT (space, head, tail) DO UPDATE SET expires = op.expires, value = op.new WHERE r.expires < moment;
			WHEN 'put' THEN
				INSERT INTO ambit_records (space, head, rest, expires, value) VALUES (op.space, op.head, op.rest, op.expires, op.new)
				ON CONFLICT (space, head, tail) DO UPDATE SET expires = op.expires, value = op.new;
			WHEN 'replace' THEN
				UPDATE ambit_records SET expires = op.expires, value = op.new
				WHERE (space, head, rest, value) = (op.space, op.head, op.rest, op.old) AND expires >= moment;
			WHEN 'delete' THEN
				DELETE FROM ambit_records
				WHERE (space, head, rest) = (op.space, op.head, op.rest) AND (op.old IS NULL OR value = op.old AND expires >= moment);
				CONTINUE WHEN op.old IS NULL;
			WHEN 'expect' THEN
				PERFORM WHERE op.old IS NOT DISTINCT FROM (SELECT value FROM ambit_records
					WHERE (space, head, rest) = (op.space, op.head, op.rest) AND expires >= moment);
			WHEN 'charge' THEN
				SELECT * INTO broken, used FROM ambit_charge(moment, op.space, op.amount::numeric,
					maxima[bounds + 1 : bounds + op.count]::numeric[], windows[bounds + 1 : bounds + op.count], exact, grain, idle);
				bounds := bounds + op.count;
				PERFORM WHERE broken IS NULL;
			END CASE;
			IF NOT FOUND THEN
				RAISE SQLSTATE 'AM001';
			END IF;
		END LOOP;
		refused := NULL;
	EXCEPTION WHEN SQLSTATE 'AM001' THEN
		-- Leaving the block has undone the earlier ops.
	END;
	PERFORM ambit_sweep(moment, 1000 + cardinality(kinds));
END $$;
CREATE FUNCTION ambit_get(moment bigint, spaces bytea[], heads bytea[], rests bytea[]) RETURNS TABLE(place integer, value bytea, expires bigint)
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
BEGIN
	RETURN QUERY SELECT k.place::integer - 1, found.value, found.expires
	FROM unnest(spaces, heads, rests) WITH ORDINALITY k (space, head, rest, place),
	LATERAL (SELECT r.value, r.expires FROM ambit_records r
		WHERE (r.space, r.head, r.rest) = (k.space, k.head, k.rest) AND r.expires >= moment LIMIT 1) found;
END $$;
CREATE FUNCTION ambit_sweep(moment bigint, most integer) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
	IF EXISTS (SELECT FROM ambit_records WHERE expires < moment AND expires < 9223372036854775807) THEN
		DELETE FROM ambit_records WHERE ctid = ANY (ARRAY(SELECT ctid FROM ambit_records
			WHERE expires < moment AND expires < 9223372036854775807 ORDER BY expires LIMIT most FOR UPDATE SKIP LOCKED));
	END IF;
	IF EXISTS (SELECT FROM ambit_counters WHERE expires < moment) THEN
		WITH gone AS (DELETE FROM ambit_counters WHERE id = ANY (ARRAY(SELECT id FROM ambit_counters
			WHERE expires < moment ORDER BY expires LIMIT most FOR UPDATE SKIP LOCKED)) RETURNING id)
		DELETE FROM ambit_totals WHERE counter = ANY (ARRAY(SELECT id FROM gone));
	END IF;
END $$;
CREATE TABLE ambit_counters (
    id bytea NOT NULL,
    total numeric DEFAULT 0 NOT NULL,
    last bigint DEFAULT 0 NOT NULL,
    longest bigint DEFAULT 0 NOT NULL,
    thinned bigint DEFAULT 0 NOT NULL,
    expires bigint DEFAULT 0 NOT NULL
);
CREATE TABLE ambit_migrations (
    version integer NOT NULL,
    applied timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE ambit_records (
    space bytea NOT NULL,
    head bytea NOT NULL,
    rest bytea NOT NULL,
    tail bytea GENERATED ALWAYS AS (
CASE
    WHEN (rest = '\x'::bytea) THEN rest
    ELSE sha256(rest)
END) STORED NOT NULL,
    expires bigint NOT NULL,
    value bytea NOT NULL
);
ALTER TABLE ONLY ambit_records ALTER COLUMN value SET STORAGE EXTERNAL;
CREATE TABLE ambit_totals (
    counter bytea NOT NULL,
    at bigint NOT NULL,
    total numeric NOT NULL
);
INSERT INTO ambit_counters (id, total, last, longest, thinned, expires) VALUES ('\xf002cb39382c0b4ded0dbcc8cb8f64ec8fa822838ed5f1a0172b7874b161b982', 1, 1780315200000000000, 3600000000000, 1780311600000000000, 1814875800000000000);
INSERT INTO ambit_migrations (version, applied) VALUES (1, '2027-01-05 11:01:23.240712+00');
INSERT INTO ambit_records (space, head, rest, expires, value) VALUES ('\x74657374', '\x6d61726b', '\x', 1780315260000000000, '\x');
INSERT INTO ambit_records (space, head, rest, expires, value) VALUES ('\x74657374', '\x7265636f7264', '\x', 9223372036854775807, '\x76616c7565');
INSERT INTO ambit_totals (counter, at, total) VALUES ('\xf002cb39382c0b4ded0dbcc8cb8f64ec8fa822838ed5f1a0172b7874b161b982', 1780315200000000000, 1);
ALTER TABLE ONLY ambit_counters
    ADD CONSTRAINT ambit_counters_pkey PRIMARY KEY (id);
ALTER TABLE ONLY ambit_migrations
    ADD CONSTRAINT ambit_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY ambit_records
    ADD CONSTRAINT ambit_records_pkey PRIMARY KEY (space, head, tail);
ALTER TABLE ONLY ambit_totals
    ADD CONSTRAINT ambit_totals_pkey PRIMARY KEY (counter, at);
CREATE INDEX ambit_counters_by_expiry ON ambit_counters USING btree (expires);
CREATE INDEX ambit_records_by_expiry ON ambit_records USING btree (expires) WHERE (expires < '9223372036854775807'::bigint);
